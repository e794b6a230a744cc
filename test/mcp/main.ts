import { runApp } from 'waybill'
import app from './app.ts'

await runApp(app, process)
