import { runApp } from 'waybill'
import { notesApp } from '../work/app.mjs'

await runApp(notesApp(), process)
