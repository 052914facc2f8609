// What the commands may ask of the process's allocator.
#pragma once

namespace penstock::cli {

/// Otherwise it keeps freed pages for a second, which is faster, and takes some 15 MB a slot.
void return_freed_pages_at_once();

}  // namespace penstock::cli
