-- wrk script: sends the requests in a file, and prints the totals as one line of JSON.
--
--   wrk -t1 -s load.lua URL -- FILE uniform|zipf|sweep FIRST
--
-- A line of FILE is a method, a path, a body and any headers, between tabs. `sweep` goes through
-- them in order, after skipping FIRST. There is no `response` hook, because wrk would copy every
-- body into Lua and become the bottleneck.
local requests, count, position, draw, started = {}, 0, 0, nil, nil
local only_thread

-- Global, because that is how `done` can read it from the thread.
per_second = {}

local draws = {
  uniform = function()
    return math.random(count)
  end,
  -- The chance of the k-th line is close to proportional to 1/k.
  zipf = function()
    return math.floor((count + 1) ^ math.random())
  end,
  sweep = function()
    position = position % count + 1
    return position
  end,
}

function setup(thread)
  only_thread = thread
end

function init(args)
  for line in io.lines(args[1]) do
    local method, path, body, rest = line:match("^([^\t]+)\t([^\t]+)\t([^\t]*)(.*)$")
    local headers = {}
    for name, value in rest:gmatch("\t([^:]+): ([^\t]*)") do
      headers[name] = value
    end
    count = count + 1
    requests[count] = wrk.format(method, path, headers, body ~= "" and body or nil)
  end
  -- wrk calls `request` once to inspect it and sends nothing, which would skip a line.
  draw, position = draws[args[2]], tonumber(args[3]) - 1
  math.randomseed(os.time())
end

function request()
  local now = os.time()
  started = started or now
  local second = now - started + 1
  while #per_second < second do
    per_second[#per_second + 1] = 0
  end
  per_second[second] = (per_second[second] or 0) + 1
  return requests[draw()]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests":%.0f,"bytes":%.0f,"microseconds":%.0f,"p50":%.0f,"p99":%.0f,'
      .. '"bad_statuses":%d,"socket_errors":%d,"per_second":[%s]}',
    summary.requests, summary.bytes, summary.duration,
    latency:percentile(50), latency:percentile(99),
    errors.status, errors.connect + errors.read + errors.write + errors.timeout,
    table.concat(only_thread:get("per_second"), ",")))
end
