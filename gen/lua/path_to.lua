-- How a script would write the path to an item, as in A.w.rho[0.5].
local repeatable = require "tendril.repeatable"

---@param path string
---@param key any
---@return string
return function(path, key)
  return (type(key) == "string" and "%s.%s" or "%s[%s]"):format(path, repeatable.tostring(key))
end
