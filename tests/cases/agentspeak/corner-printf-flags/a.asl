// Flags, rounding and lists in .printf.
!main.
+!main <-
    .printf("t1 %(.1f|%,012.2f|%+.0f|%#.0f|%<e", -2.25, 1234.565, 0.5, 3);
    .printf("t2 %g|%.2g|%G|%.1f", 0.0001, 99.5, 1e-10, 1 / 0);
    .printf("t3 %b|%b|%-5S|%s", false, no, ab, ["a", [1, b]]);
    .stopMAS.
