// Tells ThreadSanitizer of the order that CAF keeps. CAF does that with atomics inside its library, which is not
// instrumented. Suppressing its frames instead would hide every race of an actor's handlers.
#ifdef __SANITIZE_THREAD__

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#define CAF_FUNCTION(Result, name, symbol, ...)                                            \
  Result name(__VA_ARGS__) __asm__(symbol);                                                \
  static decltype(&name) original_##name() {                                               \
    static const auto found = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, symbol)); \
    return found;                                                                          \
  }

CAF_FUNCTION(
    void, enqueue,
    "_ZN3caf15scheduled_actor7enqueueESt10unique_ptrINS_15mailbox_elementENS_6detail8disposerEEPNS_14execution_unitE",
    void*, void**, void*)
CAF_FUNCTION(bool, activate, "_ZN3caf15scheduled_actor8activateEPNS_14execution_unitE", void*, void*)
CAF_FUNCTION(int, reactivate, "_ZN3caf15scheduled_actor10reactivateERNS_15mailbox_elementE", void*, void*)
CAF_FUNCTION(void, drop_reference, "_ZN3caf21intrusive_ptr_releaseEPNS_19actor_control_blockE", void*)

void enqueue(void* actor, void** message, void* unit) {
  __tsan_release(*message);
  original_enqueue()(actor, message, unit);
}

// An actor's turns follow each other, on whichever thread.
bool activate(void* actor, void* unit) {
  __tsan_acquire(actor);
  const bool is_alive = original_activate()(actor, unit);
  __tsan_release(actor);
  return is_alive;
}

int reactivate(void* actor, void* message) {
  __tsan_acquire(message);
  const int outcome = original_reactivate()(actor, message);
  __tsan_release(actor);
  return outcome;
}

void drop_reference(void* actor) {
  __tsan_release(actor);
  __tsan_acquire(actor);
  original_drop_reference()(actor);
}

#endif
