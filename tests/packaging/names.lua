-- Prints the names that the language adds to Lua's own.
local of_lua = [[ _G _VERSION assert collectgarbage coroutine error getmetatable ipairs load math next pairs pcall print
  rawequal rawget rawlen rawset require select setmetatable string table tonumber tostring type utf8 xpcall ]]

for name in pairs(_G) do
  if not of_lua:find("%s" .. name .. "%s") then
    print(name)
  end
end
for _, axis in ipairs({ x, y, z }) do
  for name in pairs(axis) do
    print(axis.name .. "." .. name)
  end
end

kernel "every_script_needs_one" { copy = center "q" }
