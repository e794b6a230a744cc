#!/usr/bin/env node
import { runCli } from '../entries/output.ts'
import waybill from './cli.ts'

const code = await runCli(waybill, process)
// A module that was loaded for its definitions may have left a timer or a connection open.
process.stderr.write('', () => process.exit(code))
