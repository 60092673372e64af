local text = option("text", "")
assert(text == "" or text == [[a; 'b' "c" $d > `e` #f]], "the setting arrived as " .. text)

kernel "multiply" { scaled = option("factor", 2) * center "q" }
