#include "policy/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/fault.hpp"

namespace nvmebalance::yaml {
namespace {

struct Encoding {
  std::size_t width = 1;  // of a code unit, in bytes
  bool big_endian = false;
};

char32_t first_unit(std::string_view bytes, Encoding encoding) {
  char32_t unit = 0;
  for (std::size_t i = 0; i < encoding.width; ++i) {
    unit = unit << 8 | static_cast<unsigned char>(bytes[encoding.big_endian ? i : encoding.width - 1 - i]);
  }
  return unit;
}

// A YAML file starts with a byte order mark or an ASCII character.
Encoding encoding_of(std::string_view bytes) {
  for (const Encoding wide : {Encoding{4, false}, Encoding{4, true}, Encoding{2, false}, Encoding{2, true}}) {
    if (bytes.size() < wide.width) continue;
    const char32_t first = first_unit(bytes, wide);
    if (first == 0xfeff || (first > 0 && first < 0x80)) return wide;
  }
  return {};
}

void append_utf8(std::string& text, char32_t code) {
  const int trailing = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  const char32_t lead = trailing == 0 ? 0 : 0xff80U >> trailing;
  text += static_cast<char>(lead | code >> (6 * trailing));
  for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) text += static_cast<char>(0x80 | (code >> shift & 0x3f));
}

std::size_t last_line_of(std::string_view text) { return 1 + std::ranges::count(text, '\n'); }

// By hand, since iconv loads its converters at run time and small systems leave them out.
std::string to_utf8(std::string_view bytes, Encoding encoding) {
  if (encoding.width == 1) return std::string{bytes};
  std::string text;
  const auto damaged = [&] {
    return Fault{last_line_of(text), fmt::format("the text is damaged UTF-{}; save it as UTF-8", 8 * encoding.width)};
  };
  const auto take = [&] {
    if (bytes.size() < encoding.width) throw damaged();
    const char32_t unit = first_unit(bytes, encoding);
    bytes.remove_prefix(encoding.width);
    return unit;
  };
  while (!bytes.empty()) {
    char32_t code = take();
    if (code >> 10 == 0xd800 >> 10) {
      const char32_t low = take();
      if (low >> 10 != 0xdc00 >> 10) throw damaged();
      code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    }
    if (code > 0x10ffff) throw damaged();
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

std::string plain_text(std::string_view bytes) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  const std::string utf8 = to_utf8(bytes, encoding_of(bytes));
  std::string_view rest = utf8;
  while (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());

  std::string text;
  for (; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("\r\n")) continue;
    const char letter = rest.front() == '\r' ? '\n' : rest.front();
    if (static_cast<unsigned char>(letter) < ' ' && letter != '\n' && letter != '\t') {
      throw Fault{last_line_of(text), fmt::format("control character {:#04x}; a policy is plain text", int{letter})};
    }
    text += letter;
  }
  return text;
}

}  // namespace nvmebalance::yaml
