/* NVIDIA's wheels lack the name that -lcudart looks for. */
INPUT(-l:libcudart.so.13)
