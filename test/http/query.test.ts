import { expect, test } from 'vitest'
import vet from '../cli/pets.ts'
import { hosted } from './hosted.ts'

async function withPets() {
  const { command, get } = await hosted(vet)
  await command('pet.create', { command: { id: 'a', record: { weight: null } } })
  await command('pet.create', { command: { id: 'b', record: { weight: 3, chip: 'null' } } })
  return async (query: string) => {
    const { data } = await get(`/collections/pets?${query}`)
    return data.items?.map(({ id }: { id: string }) => id).join('') ?? data.message
  }
}

test('null in a query string is null where it could be no string', async () => {
  const found = await withPets()
  expect(await found('where=weight=null')).toBe('a')
  expect(await found('where[weight][ne]=null')).toBe('b')
  expect(await found('where[weight][in]=null&where[weight][in]=3')).toBe('ab')
  expect(await found('where=chip=null')).toBe('b')
})

test('a comparison sign is answered with the form that works', async () => {
  const found = await withPets()
  expect(await found('where=weight>2')).toContain('where[weight][gt]=2')
  expect(await found('where=weight<=2')).toContain('where[weight][lte]=2')
  expect(await found('where=chip=a>b')).toBe('')
})
