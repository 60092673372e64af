#!/usr/bin/env bash
# Usage: output_is_stable.sh TENDRIL
# Twenty runs, from two folders and under a locale with a decimal comma, give the same bytes.
set -euo pipefail
tendril=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p locales model/deep
cat >comma <<'EOF'
LC_NUMERIC
decimal_point ","
thousands_sep "."
grouping 3;3
END LC_NUMERIC
EOF
localedef -c -i ./comma locales/comma 2>/dev/null || true # it complains of the other categories
export LOCPATH=$work/locales
[[ $(LC_NUMERIC=comma env printf %.1f 1) == 1,0 ]] || exit 77

cat >model/a.lua <<'END'
local fields, rates, outputs = {}, { rain = 0.25, snow = 1.5e-3, ice = 8 / 315, vapour = 1234.5 }, {}
for name in pairs(rates) do fields[name] = center(name) end
local total = 0
for name, q in pairs(fields) do total = total + rates[name] * q end
for name, q in pairs(fields) do outputs["d" .. name] = interior(div(grad(q * total))) end
kernel "species" (outputs)
END
"$tendril" gen model/a.lua -o first
grep -q '1234\.5' first/a.cu
for run in {1..10}; do
  LC_NUMERIC=comma "$tendril" gen "$work/model/a.lua" -o "here$run"
  (cd model/deep && LC_NUMERIC=comma "$tendril" gen ../a.lua -o "../../there$run")
  diff -r first "here$run"
  diff -r first "there$run"
done
