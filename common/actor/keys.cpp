#include "common/actor/keys.hpp"

#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/stat.h>

#include <cerrno>

#include "common/base/file.hpp"
#include "common/base/log.hpp"
#include "common/base/text.hpp"
#include "common/base/utility.hpp"

namespace penstock {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_name = "cluster.pem";

Result<fs::path> own_folder() {
  if (const auto state = state_folder()) return *state / "keys";
  return fail(Cure::fix_input,
              "HOME is not set, so there is no place for the cluster's key; name a folder with --keys");
}

std::string new_key_and_certificate() {
  const Owned<EVP_PKEY, EVP_PKEY_free> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  const Owned<X509, X509_free> certificate(X509_new());
  const Owned<BIO, BIO_free> pem(BIO_new(BIO_s_mem()));
  X509* cert = certificate.get();
  const std::string subject = "Penstock cluster " + random_hex(8);
  X509_NAME* name = X509_get_subject_name(cert);
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1,
                             0);
  // It never expires, so neither time nor a wrong clock can stop a job.
  INVARIANT(key && X509_set_issuer_name(cert, name) == 1 && X509_set_pubkey(cert, key.get()) == 1 &&
            ASN1_INTEGER_set(X509_get_serialNumber(cert), 1) == 1 &&
            ASN1_TIME_set_string_X509(X509_getm_notBefore(cert), "19700101000000Z") == 1 &&
            ASN1_TIME_set_string_X509(X509_getm_notAfter(cert), "99991231235959Z") == 1 &&
            X509_sign(cert, key.get(), nullptr) > 0 && PEM_write_bio_X509(pem.get(), cert) == 1 &&
            PEM_write_bio_PrivateKey(pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(pem.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

/// Of processes that start together, the first to link its file wins, and all use that one.
Result<> make_key_file(const fs::path& path) {
  std::error_code ignored;
  fs::create_directories(path.parent_path().parent_path(), ignored);
  if (::mkdir(path.parent_path().c_str(), 0700) != 0 && errno != EEXIST) {
    return fail_errno("create the key folder", path.parent_path().native());
  }
  const fs::path draft = path.native() + '.' + random_hex(8);
  const Descriptor file = TRY(open_file(draft, O_WRONLY | O_CREAT | O_EXCL, 0600));
  TRY(write_all(file, new_key_and_certificate(), draft));
  if (::fsync(file.get()) != 0) return fail_errno("sync", draft.native());
  if (::link(draft.c_str(), path.c_str()) == 0) log::info("made a cluster key: {}", path.native());
  ::unlink(draft.c_str());
  return {};
}

}  // namespace

Result<> Keys::make(const fs::path& folder) {
  const fs::path path = folder / file_name;
  if (::access(path.c_str(), F_OK) == 0) {
    return fail(Cure::fix_input, "'{}' exists, and a cluster may be using it; name another folder, or remove it",
                path.native());
  }
  return make_key_file(path).transform_error([](const Error& error) { return Error{Cure::fix_input, error.message}; });
}

Result<Keys> Keys::load_or_make(const fs::path& folder) {
  if (!folder.empty()) return load(folder);
  const fs::path path = TRY(own_folder()) / file_name;
  if (const Result<> made = ::access(path.c_str(), F_OK) == 0 ? Result<>() : make_key_file(path); !made)
    return fail(Cure::fix_input, "{}; name a folder with --keys", made.error().message);
  return load(folder);
}

Result<Keys> Keys::load(fs::path folder) {
  if (folder.empty()) folder = TRY(own_folder());
  const fs::path path = folder / file_name;
  if (::access(path.c_str(), R_OK) != 0) {
    return fail(Cure::fix_input,
                "{}; give --keys the folder with the cluster's key or, for a new cluster, run: penstock keygen DIR",
                fail_errno("read", path.native()).error().message);
  }
  Keys keys;
  keys.context_.reset(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX* context = keys.tls_context();
  if (SSL_CTX_use_certificate_file(context, path.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_use_PrivateKey_file(context, path.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_load_verify_file(context, path.c_str()) != 1) {
    return fail(Cure::fix_input, "cannot read a key and certificate from '{}'; copy the file again, or remove it",
                path.native());
  }
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_num_tickets(context, 0);
  return keys;
}

}  // namespace penstock
