#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "base/shared_library.hpp"

namespace nvmebalance {

struct LibArchive : SharedLibrary {
  LibArchive() : SharedLibrary{"libarchive.so.13"} {}

  NVMEBALANCE_IMPORT(archive_entry_filetype);
  NVMEBALANCE_IMPORT(archive_entry_free);
  NVMEBALANCE_IMPORT(archive_entry_hardlink);
  NVMEBALANCE_IMPORT(archive_entry_new);
  NVMEBALANCE_IMPORT(archive_entry_pathname);
  NVMEBALANCE_IMPORT(archive_entry_perm);
  NVMEBALANCE_IMPORT(archive_entry_set_filetype);
  NVMEBALANCE_IMPORT(archive_entry_set_mtime);
  NVMEBALANCE_IMPORT(archive_entry_set_pathname);
  NVMEBALANCE_IMPORT(archive_entry_set_perm);
  NVMEBALANCE_IMPORT(archive_entry_set_size);
  NVMEBALANCE_IMPORT(archive_entry_set_symlink);
  NVMEBALANCE_IMPORT(archive_entry_size);
  NVMEBALANCE_IMPORT(archive_entry_symlink);
  NVMEBALANCE_IMPORT(archive_errno);
  NVMEBALANCE_IMPORT(archive_error_string);
  NVMEBALANCE_IMPORT(archive_read_append_filter);
  NVMEBALANCE_IMPORT(archive_read_data);
  NVMEBALANCE_IMPORT(archive_read_data_block);
  NVMEBALANCE_IMPORT(archive_read_free);
  NVMEBALANCE_IMPORT(archive_read_new);
  NVMEBALANCE_IMPORT(archive_read_next_header);
  NVMEBALANCE_IMPORT(archive_read_open);
  NVMEBALANCE_IMPORT(archive_read_open_fd);
  NVMEBALANCE_IMPORT(archive_read_support_format_raw);
  NVMEBALANCE_IMPORT(archive_read_support_format_tar);
  NVMEBALANCE_IMPORT(archive_write_add_filter_gzip);
  NVMEBALANCE_IMPORT(archive_write_close);
  NVMEBALANCE_IMPORT(archive_write_data);
  NVMEBALANCE_IMPORT(archive_write_free);
  NVMEBALANCE_IMPORT(archive_write_header);
  NVMEBALANCE_IMPORT(archive_write_new);
  NVMEBALANCE_IMPORT(archive_write_open_fd);
  NVMEBALANCE_IMPORT(archive_write_set_bytes_in_last_block);
  NVMEBALANCE_IMPORT(archive_write_set_format_gnutar);
  NVMEBALANCE_IMPORT(archive_write_set_options);
};

// A reader or a writer, with the function that frees it.
using ArchiveHandle = std::unique_ptr<archive, int (*)(archive*)>;

}  // namespace nvmebalance
