// Runs race-free kernels written in ordinary CUDA C++ and prints one digest a kernel.
#include "kernels_arrays.cuh"
#include "kernels_float.cuh"
#include "kernels_grid.cuh"
#include "kernels_language.cuh"
#include "kernels_warps.cuh"

__global__ void print_formats(int small, long long large, double real) {
    printf("printf plain, 100%%\n");
    printf("printf %d %i %u %x %X %o %#x\n", small, small, small, small, 48879, 64, 255);
    printf("printf %lld %llu %llx %ld %d %lu\n", large, large, large, long(large), 1, 2ul);
    printf("printf %hd %hu %c%c %s\n", short(small), short(small), 'o', 'k', "text");
    printf("printf [%6d] [%-6d] [%06d] [%+d] [% d] [%.4d]\n", small, small, small, 7, 7, 7);
    printf("printf [%8s] [%-8s] [%.2s] [%3c]\n", "text", "text", "text", 'c');
    printf("printf %f %g %e %G %E\n", real, real, real, real * 1e-9, real);
    printf("printf %d [%10.3f] [%-12.2e] [%.0f] %f\n", small, real, real, real, float(real));
}

int main() {
    check_array_kernels();
    check_language_kernels();
    check_warp_kernels();
    check_float_kernels();
    check_grid_kernels();
    print_formats<<<1, 1>>>(-42, -1234567890123, 1234.56789);
    cudaError_t error = cudaDeviceSynchronize();
    printf("print_formats %s\n", cudaGetErrorName(error));
    return error != cudaSuccess;
}
