// Keeps the process from holding pages that it does not use, since `--memory` bounds them all.
#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdint>
#include <span>

namespace {

/// Loading a library reads much of it once. A page that is needed again comes back from the page cache.
int release_read_only_pages(dl_phdr_info* library, size_t /*size*/, void* /*context*/) {
  // The program itself is left alone, for a debugger's breakpoints.
  if (*library->dlpi_name != '/') return 0;
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    const std::uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    madvise(reinterpret_cast<void*>(begin - (begin % page)), segment.p_memsz + (begin % page), MADV_DONTNEED);
  }
  return 0;
}

[[gnu::constructor]] void keep_resident_memory_low() {
  // A huge page counts as resident in full, however little of it is used.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  // Left alone, glibc raises these until each thread keeps up to 64 MB that it has freed. Any lower, and row groups
  // spend their time in page faults.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  dl_iterate_phdr(release_read_only_pages, nullptr);
}

}  // namespace
