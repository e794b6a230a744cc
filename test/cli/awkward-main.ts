import { runApp } from 'waybill'
import app from './awkward.ts'

await runApp(app, process)
