import { Cli } from 'incur'

Cli.create('idle')
  .command('nothing', { description: 'Do nothing.', run: () => ({ ok: true }) })
  .serve()
