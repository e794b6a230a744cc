import { expect, test } from 'vitest'
import vet from '../cli/pets.ts'
import { connect, serviceOf } from './in-process.ts'

const { call, write } = await connect(await serviceOf(vet))

test('JSON in a string stays a string where any value is taken, with a warning for that place alone', async () => {
  await write('pet_create', { id: 'a', record: { weight: 1 } })
  const patch = { prefs: '{"x":1}', name: '{"x":1}' }
  const { data, warnings } = await write('pet_update', { id: 'a', expectedRevision: 1, patch })
  expect(data.results[0].result).toMatchObject(patch)
  expect(warnings).toMatchObject([{ rule_name: 'string-kept', message: expect.stringMatching(/: \/patch\/prefs\.$/) }])
})

test('the string "null" clears nothing', async () => {
  await write('pet_create', { id: 'b', record: { weight: 1 } })
  const refused = await write('pet_update', { id: 'b', expectedRevision: 1, patch: { weight: 'null' } })
  expect(refused.data.code).toBe('schema-invalid')
  await write('pet_update', { id: 'b', expectedRevision: 1, patch: { chip: 'null', prefs: 'null' } })
  expect((await call('pet_show', { id: 'b' })).data).toMatchObject({ weight: 1, chip: 'null', prefs: 'null' })
})

test('an integer for an id is its text, with a warning', async () => {
  const warned = { ok: true, warnings: [{ rule_name: 'id-as-text' }] }
  expect(await write('pet_create', { id: 7, record: { weight: 1 } })).toMatchObject(warned)
  expect(await call('pet_show', { id: 7 })).toMatchObject({ ...warned, data: { id: '7' } })
  expect(await write('apply', { commands: [{ kind: 'pet.delete', id: 7, expectedRevision: 1 }] })).toMatchObject(warned)
  expect((await call('pet_show', { id: 7.5 })).data.code).toBe('usage')
})
