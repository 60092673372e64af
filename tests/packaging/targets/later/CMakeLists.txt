find_package(tendril REQUIRED)
tendril_add_kernels(kernels ../scale.lua SET factor=${FACTOR} [[text=a; 'b' "c" $d > `e` #f]])
