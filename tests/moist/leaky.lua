-- The moist model with a fault that its budgets must notice: each step loses a trillionth of the vapour.
local warm_rain = require "../../examples/physics/warm_rain"

local convert = warm_rain.convert
function warm_rain.convert(...)
  local theta, qv, qc, qr = convert(...)
  return theta, qv * (1 - 1e-12), qc, qr
end

require "../../examples/moist/moist"
