// Makes a small shop with invented data: npx tsx examples/shop/seed.ts [FILE | postgres://URL]
import { mkdirSync } from 'node:fs'
import { dirname } from 'node:path'

const location = process.argv[2] ?? '.shop/store.db'
const onPostgres = /^postgres(ql)?:\/\//.test(location)
const key = onPostgres ? 'serial PRIMARY KEY' : 'integer PRIMARY KEY'

const script = `BEGIN;
CREATE TABLE customer (
  customer_id ${key}, first_name varchar(40) NOT NULL, last_name varchar(20) NOT NULL,
  email varchar(60) NOT NULL UNIQUE, city varchar(40)
);
CREATE TABLE invoice (
  invoice_id ${key}, customer_id integer NOT NULL REFERENCES customer,
  invoice_date timestamp NOT NULL, total numeric(10, 2) NOT NULL
);
CREATE TABLE invoice_line (
  invoice_line_id ${key}, invoice_id integer NOT NULL REFERENCES invoice,
  track_id integer NOT NULL, unit_price numeric(10, 2) NOT NULL, quantity integer NOT NULL CHECK (quantity > 0)
);
CREATE INDEX invoice_by_customer ON invoice (customer_id);
CREATE INDEX invoice_line_by_invoice ON invoice_line (invoice_id);

INSERT INTO customer (first_name, last_name, email, city) VALUES
  ('Ines', 'Varga', 'ines@example.com', 'Porto'), ('Tomas', 'Okafor', 'tomas@example.com', NULL),
  ('Mei', 'Lindqvist', 'mei@example.com', 'Malmö');
INSERT INTO invoice (customer_id, invoice_date, total) VALUES
  (1, '2026-03-02 09:15:00', 5.94), (2, '2026-03-09 17:40:00', 248.50), (3, '2026-04-01 12:00:00', 19.90);
INSERT INTO invoice_line (invoice_id, track_id, unit_price, quantity) VALUES
  (1, 11, 0.99, 6), (2, 12, 0.99, 50), (2, 13, 1.99, 100), (3, 13, 1.99, 10);
COMMIT`

try {
  await (onPostgres ? seedPostgres() : seedSqlite())
  console.log('Made the shop: 3 customers and 3 invoices.')
} catch (error) {
  console.error(`Nothing was made: ${(error as Error).message}`)
  process.exitCode = 1
}

async function seedPostgres(): Promise<void> {
  const client = new (await import('pg')).default.Client(location)
  await client.connect()
  await client.query(script).finally(() => client.end())
}

async function seedSqlite(): Promise<void> {
  mkdirSync(dirname(location), { recursive: true })
  ;new (await import('better-sqlite3')).default(location).exec(script).close()
}
