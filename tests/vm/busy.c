// Keeps one CPU busy until it is killed. The guest's clock counts instructions, and the emulator skips these for free,
// where a shell's loop would take it seconds for each of the guest's. The pause gives the other CPUs their turn.
int main(void) {
  for (;;) {
    __asm__ volatile(".rept 8192\nnop\n.endr");
#ifdef __x86_64__
    __asm__ volatile("pause");
#else
    __asm__ volatile("yield");
#endif
  }
}
