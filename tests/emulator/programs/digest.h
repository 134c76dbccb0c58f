// A hash and a random generator that give the same numbers on every machine.
#pragma once

#include <cstddef>
#include <cstdint>

// 64-bit FNV-1a.
inline unsigned long long digest(const void* data, size_t size) {
    const unsigned char* bytes = static_cast<const unsigned char*>(data);
    unsigned long long hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) hash = (hash ^ bytes[i]) * 0x100000001b3;
    return hash;
}

// SplitMix64.
struct Random {
    uint64_t state;

    uint64_t next() {
        uint64_t mixed = state += 0x9e3779b97f4a7c15;
        mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
        return mixed ^ (mixed >> 31);
    }
};
