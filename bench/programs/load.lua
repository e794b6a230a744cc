-- For wrk. Its arguments are a method, a path, a seed, how many records there are, and a body.
-- RECORD in the path becomes a random record's id, and UUID in the body a fresh one.
local random, format = math.random, string.format
local method, path, records, body

function init(args)
  method, path, records, body = args[1], args[2], tonumber(args[4]), args[5]
  math.randomseed(tonumber(args[3]))
end

local function uuid()
  local function hex() return random(0, 0xffff) end
  return format('%04x%04x-%04x-4%03x-a%03x-%04x%04x%04x',
    hex(), hex(), hex(), random(0, 0xfff), random(0, 0xfff), hex(), hex(), hex())
end

function request()
  if body then return wrk.format(method, path, nil, (body:gsub('UUID', uuid()))) end
  return wrk.format(method, (path:gsub('RECORD', format('note-%07d', random(0, records - 1)))))
end

function done(summary, latency)
  local errors = summary.errors
  print(format('{"count":%d,"seconds":%f,"p99":%f,"bytes":%d,"errors":%d}',
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3, summary.bytes,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
