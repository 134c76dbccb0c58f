// The reduction's reference with a shortlist of each size that is given.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "launch.cuh"

int main(int argc, char** argv) {
    constexpr unsigned COUNT = 20'000;
    Workspace* workspace;
    Summary *found, summary;
    int *values, *shortlist;
    cudaMalloc(&workspace, sizeof *workspace), cudaMemset(workspace, 0, sizeof *workspace);
    cudaMalloc(&found, sizeof *found), cudaMalloc(&values, 4 * COUNT), cudaMalloc(&shortlist, 4 * COUNT);
    for (const unsigned spread : {~0u, 100u, 2u}) {
        std::vector<int> numbers(COUNT);
        for (unsigned i = 0; i < COUNT; i++) numbers[i] = i * 2654435761u % spread;
        cudaMemcpy(values, numbers.data(), 4 * COUNT, cudaMemcpyHostToDevice);
        std::sort(numbers.begin(), numbers.end());
        for (int at = 1; at < argc; at++) {
            launch_passes(values, COUNT, shortlist, atoi(argv[at]), workspace, found, 2);
            Search search;
            cudaMemcpy(&summary, found, sizeof summary, cudaMemcpyDeviceToHost);
            cudaMemcpy(&search, &workspace->search, sizeof search, cudaMemcpyDeviceToHost);
            const bool is_right = summary.minimum == numbers[0] && summary.maximum == numbers.back() &&
                                  summary.lower_middle == numbers[COUNT / 2 - 1] &&
                                  summary.upper_middle == numbers[COUNT / 2];
            printf("%s-%s\n", is_right ? "right" : "wrong", search.values == values ? "whole" : "short");
        }
    }
}
