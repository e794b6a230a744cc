import type { Json } from '../json/value.ts'

/** Conditions on one field, all of which must hold. `null` matches a field that is null or absent. */
export interface Conditions<Value = Json> {
  eq?: Value | null
  ne?: Value | null
  in?: readonly (Value | null)[]
  gt?: Value
  gte?: Value
  lt?: Value
  lte?: Value
  /** An element of an array, or a part of a string. */
  contains?: Value extends readonly (infer Element)[] ? Element : Value
}

export const operators = ['eq', 'ne', 'in', 'gt', 'gte', 'lt', 'lte', 'contains'] as const

type Scalar = string | number | boolean | null
type FieldOf<Row> = Row extends unknown ? keyof Row & string : never
type ValueOf<Row, Field> = Row extends unknown ? (Field extends keyof Row ? NonNullable<Row[Field]> : never) : never

/** A filter: for each field, a value that it must equal, or conditions. */
export type Where<Row = Record<string, Json>> = {
  [Field in FieldOf<Row>]?: Extract<ValueOf<Row, Field>, Scalar> | null | Conditions<ValueOf<Row, Field>>
}

/** A field to order by, with a `-` in front for descending. Ties go by id. */
export type Order<Row = Record<string, Json>> = FieldOf<Row> | `-${FieldOf<Row>}`

/** The input of a collection's `list`. */
export interface ListInput<Row = Record<string, Json>> {
  where?: Where<Row>
  /** Text that any string of the record contains, in any case. It scans. */
  search?: string
  order?: Order<Row>
  /** Only these fields, beside the id and the revision. The page is then a `<subject>.excerpt_list`. */
  fields?: FieldOf<Row>[]
  /** Also count every match. */
  count?: boolean
  limit?: number
  cursor?: string
}

export interface Page<Item> {
  items: Item[]
  /** The cursor of the next page, or null on the last. */
  next: string | null
  count?: number
}
