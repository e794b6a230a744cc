#!/usr/bin/env node
import { runCli } from 'waybill/output'
import chats from './app.ts'

await runCli(chats, process)
