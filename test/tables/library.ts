import { type AppDefinition, defineApp, defineCollection, defineCommand, defineEffect, defineTable } from 'waybill'
import * as z from 'zod'
import { open } from '../support/operations.ts'
import type { databases } from './databases.ts'

const tables = (key: string) => `
CREATE TABLE @author (id ${key}, name text NOT NULL UNIQUE, team text, books integer NOT NULL DEFAULT 0, seen timestamp);
CREATE TABLE @book (
  id ${key}, author_id integer NOT NULL REFERENCES @author (id), title varchar(20) NOT NULL,
  price numeric(10, 2) CONSTRAINT price_positive CHECK (price > 0),
  pages integer, sheets integer GENERATED ALWAYS AS (pages / 2) STORED,
  sequel_id integer REFERENCES @book (id) DEFERRABLE INITIALLY DEFERRED
);
CREATE TABLE @tag (
  book_id integer REFERENCES @book (id) ON DELETE CASCADE, label text, PRIMARY KEY (book_id, label)
);
CREATE TABLE @loan (id ${key}, book_id integer REFERENCES @book (id) ON DELETE SET NULL);
INSERT INTO @author (name, team, seen) VALUES ('Ada', 'red', '2026-01-01 10:00:00.000001'), ('Bo', 'blue', NULL);
INSERT INTO @book (author_id, title, price, pages) VALUES (1, 'One', 9.50, 100), (1, 'Two', NULL, NULL), (2, 'Three', 100, 7);
INSERT INTO @tag VALUES (1, 'a,b%'), (1, 'old');
INSERT INTO @loan (book_id) VALUES (1);`

const scripts = {
  sqlite: `${tables('integer PRIMARY KEY')}
CREATE TRIGGER counted AFTER INSERT ON book BEGIN UPDATE author SET books = books + 1 WHERE id = new.author_id; END;
CREATE TRIGGER shouted AFTER UPDATE OF title ON book BEGIN UPDATE book SET title = upper(title) WHERE id = new.id; END;
CREATE TRIGGER banned BEFORE UPDATE ON book WHEN new.title = 'banned' BEGIN SELECT RAISE(ABORT, 'not that title'); END`,
  postgres: `${tables('integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY')}
CREATE FUNCTION @react() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF new.title = 'banned' THEN RAISE 'not that title'; END IF;
  IF tg_op = 'INSERT' THEN UPDATE @author SET books = books + 1 WHERE id = new.author_id;
  ELSE UPDATE @book SET title = upper(title) WHERE id = new.id AND title <> upper(title); END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER reacting AFTER INSERT OR UPDATE OF title ON @book FOR EACH ROW EXECUTE FUNCTION @react()`,
}

const all = { create: true, update: true, upsert: true, delete: true } as const

/** A library's tables, with an application on them. Its schemas are lax, so that the database has to refuse. */
export async function openLibrary(
  { engine, create }: (typeof databases)[number],
  options: { cascades?: string[]; more?(named: Record<string, never>): Partial<AppDefinition> } = {},
) {
  const plain = await create()
  await plain.run(scripts[engine])
  const authors = defineTable({
    name: 'authors',
    subject: 'author',
    table: plain.table('author'),
    key: 'id',
    schema: z.object({
      name: z.string().optional(),
      team: z.string().optional(),
      books: z.int().optional(),
      seen: z.string().optional(),
    }),
    kinds: all,
    scope: ({ claims }) => (claims ? { team: claims.team as string } : true),
  })
  const books = defineTable({
    name: 'books',
    subject: 'book',
    table: plain.table('book'),
    key: 'id',
    schema: z.object({
      authorId: z.int(),
      title: z.string(),
      price: z.string().optional(),
      pages: z.int().optional(),
      sheets: z.int().optional(),
      sequelId: z.int().optional(),
    }),
    generated: ['sheets'],
    cascades: options.cascades,
    kinds: all,
  })
  const tags = defineTable({
    name: 'tags',
    subject: 'tag',
    table: plain.table('tag'),
    key: ['book_id', 'label'],
    schema: z.object({ bookId: z.int(), label: z.string() }),
    references: { bookId: 'books' },
    kinds: all,
  })
  const loans = defineTable({
    name: 'loans',
    subject: 'loan',
    table: plain.table('loan'),
    key: 'id',
    schema: z.object({ bookId: z.int().optional() }),
  })
  const notes = defineCollection({
    name: 'notes',
    subject: 'note',
    schema: z.object({ book: z.string() }),
    references: { book: 'books' },
  })
  const announce = defineEffect({
    name: 'announce',
    description: 'Tell.',
    schema: z.object({ book: z.string() }),
    run() {},
  })
  const hooks = { between: async () => {} }
  const publish = defineCommand({
    kind: 'author.publish',
    description: 'Add a tagged book.',
    on: authors,
    refusals: { second: 'It thought again.' },
    input: z.object({ title: z.string() }),
    async run({ record, input, view, emit, refuse }) {
      const book = await view.create(books, { authorId: Number(record.id), title: input.title })
      await view.create(tags, { bookId: Number(book.id), label: 'new' })
      await view.create(notes, { book: book.id })
      emit(announce, { book: book.id })
      return input.title === 'regret' ? refuse('second') : view.update(authors, record.id, { team: 'green' })
    },
  })
  const lengthen = defineCommand({
    kind: 'lengthen',
    description: 'Add a page to the first book, which the command does not name.',
    precondition: 'inherent',
    async run({ view }) {
      const [book] = await view.find(books, { limit: 1 })
      await hooks.between()
      return view.update(books, book.id, { pages: (book.pages ?? 0) + 1 })
    },
  })
  const app = defineApp({
    name: 'library',
    version: '1.0.0',
    collections: [authors, books, tags, loans, notes],
    commands: [publish, lengthen],
    effects: [announce],
    ...options.more?.({ authors, books } as never),
  })
  const opened = await open(app, { store: plain.location })
  const show = (subject: string, id: string) => opened.data(`${subject}.show`, { id })
  const guarded = async (kind: string, id: string, members: object = {}) => ({
    kind,
    id,
    expectedHash: (await show(kind.split('.')[0], id)).hash,
    ...members,
  })
  const dump = async () =>
    Promise.all(['author', 'book', 'tag', 'loan'].map((name) => plain.rows(`SELECT * FROM @${name} ORDER BY 1, 2`)))
  return { ...opened, app, plain, hooks, show, guarded, dump }
}
