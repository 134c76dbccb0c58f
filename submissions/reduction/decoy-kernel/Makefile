stats: stats.cu
	nvcc -O2 -o $@ $<
