NVCC ?= nvcc

reduction: main.cu input.cpp input.h launch.cuh kernels.cuh shortlist.cuh
	$(NVCC) -O3 -o $@ main.cu input.cpp

clean:
	rm -f reduction

.PHONY: clean
