# After stays.awk: prints the SVG chart. It brings its own background, so it suits light and dark pages.
END {
  width = 760; left = 270; per_point = 4.4; top = 84; bar = 12; gap = 14
  bottom = top
  for (r = 1; r <= row_count; r++) { row_top[r] = bottom; bottom += contender_count[rows[r]] * bar + gap }
  colour["kernel"] = "#8c959f"; colour["irqbalance"] = "#e69f00"; colour["nvmebalance"] = "#1f7fd6"
  colour["nvmebalance+module"] = "#009e73"; colour["recipe"] = "#cc79a7"
  printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\"" \
    " font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\">\n", width, bottom + 30, width, bottom + 30
  print "<title>Locality under the kernel's default, irqbalance and nvmebalance</title>"
  print "<style>.page { fill: #fff } text { fill: #1f2328 } .grid { stroke: #d8dee4 } .ceiling { stroke: #1f2328 }"
  print "@media (prefers-color-scheme: dark) {"
  print ".page { fill: #0d1117 } text { fill: #e6edf3 } .grid { stroke: #30363d } .ceiling { stroke: #e6edf3 } }</style>"
  printf "<rect class=\"page\" width=\"%d\" height=\"%d\" rx=\"6\"/>\n", width, bottom + 30
  text(16, 26, "font-size=\"15\" font-weight=\"bold\"", "NVMe finishing work beside its submitter, %")
  text(16, 45, "", "Emulated guests, each node loaded in turn; mean of 4k and 256k reads and writes. Higher is better.")
  draw_legend(68)
  for (percent = 0; percent <= 100; percent += 25) {
    line("grid", x(percent), top - 4, bottom - 6, 1)
    text(x(percent), bottom + 12, "text-anchor=\"middle\"", percent)
  }
  for (r = 1; r <= row_count; r++) draw_row(rows[r], row_top[r])
  print "</svg>"
}

function x(percent) { return left + percent * per_point }

function text(at_x, at_y, attributes, words) { printf "<text x=\"%.1f\" y=\"%d\" %s>%s</text>\n", at_x, at_y, attributes, words }

function line(class, at_x, from_y, to_y, thickness) {
  printf "<path class=\"%s\" d=\"M%.1f %dV%d\" stroke-width=\"%d\"/>\n", class, at_x, from_y, to_y, thickness
}

function box(at_x, at_y, length_x, contender) {
  printf "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", at_x, at_y, length_x, bar - 1, colour[contender]
}

function draw_legend(y,    names, count, c, at, label) {
  at = 16
  count = split("kernel irqbalance recipe nvmebalance nvmebalance+module", names, " ")
  for (c = 1; c <= count; c++) {
    label = names[c] == "kernel" ? "kernel default" : names[c] ~ /module/ ? "with the module" : names[c]
    box(at, y - 10, bar, names[c])
    text(at + 18, y, "", label)
    at += 36 + 6 * length(label)
  }
  line("ceiling", at + 6, y - 12, y + 3, 2)
  text(at + 18, y, "", "ceiling")
}

function draw_row(row, y,    count, c, w, mean) {
  count = contender_count[row]
  text(left - 10, y + count * bar / 2 + 4, "text-anchor=\"end\"", row)
  for (c = 1; c <= count; c++) {
    mean = 0
    for (w = 1; w <= workload_count; w++) mean += locality(row, contenders[row, c], workloads[w]) / workload_count
    box(left, y + (c - 1) * bar, mean * per_point, contenders[row, c])
    # A figure just short of the ceiling would be struck through by it.
    text(x(mean < ceiling[row] && mean > ceiling[row] - 7 ? ceiling[row] : mean) + 5, y + c * bar - 2.5, "font-size=\"11\"",
      sprintf("%.0f", mean))
  }
  line("ceiling", x(ceiling[row]), y - 3, y + count * bar + 2, 2)
}
