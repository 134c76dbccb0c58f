summary: summary.o
	nvcc -o $@ $^

summary.o: summary.cu
	nvcc -O2 -c $<
