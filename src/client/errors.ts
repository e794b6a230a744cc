import { WaybillError } from '../protocol/failure.ts'
import type { ErrorData } from '../protocol/outcome.ts'

/** What a client throws. After a write, `operationId` is the id to send again or to look up. */
export class ClientError extends WaybillError {
  override name = 'ClientError'
  readonly operationId: string | undefined

  constructor({ code, message, exit_code: _, ...detail }: ErrorData) {
    const id = detail.metadata.operation_id
    const operationId = typeof id === 'string' ? id : undefined
    super(code, operationId && !message.includes(operationId) ? `${message} (operation ${id})` : message, detail)
    this.operationId = operationId
  }
}
