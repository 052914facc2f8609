// Has mimalloc serve the small blocks of every library in the process, and leaves the large ones to glibc.
//
// librdkafka allocates each message on one thread and a slot frees it on another. In glibc the two then fight over a
// lock, which costs a tenth of our speed. For large blocks mimalloc is no faster, and keeps far more memory resident.
#include "deploy/cli/allocator.hpp"

#ifdef PENSTOCK_SANITIZED

void penstock::cli::return_freed_pages_at_once() {}

#else

#include <dlfcn.h>
#include <malloc.h>
#include <mimalloc.h>

namespace {

constexpr size_t small_bytes_max = 1024;

}  // namespace

void penstock::cli::return_freed_pages_at_once() { mi_option_set(mi_option_purge_delay, 0); }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-i*): the names are glibc's.
extern "C" {

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void __libc_free(void* block);

void* malloc(size_t size) noexcept { return size <= small_bytes_max ? mi_malloc_small(size) : __libc_malloc(size); }

void* calloc(size_t count, size_t size) noexcept {
  return count == 1 && size <= small_bytes_max ? mi_zalloc_small(size) : __libc_calloc(count, size);
}

void* realloc(void* block, size_t size) noexcept {
  return mi_is_in_heap_region(block) ? mi_realloc(block, size) : __libc_realloc(block, size);
}

void free(void* block) noexcept { mi_is_in_heap_region(block) ? mi_free(block) : __libc_free(block); }

size_t malloc_usable_size(void* block) noexcept {
  static const auto glibc = reinterpret_cast<size_t (*)(void*)>(dlsym(RTLD_NEXT, "malloc_usable_size"));
  return mi_is_in_heap_region(block) ? mi_usable_size(block) : glibc(block);
}
}

// NOLINTEND(bugprone-reserved-identifier, readability-i*)
#endif
