// Assertions for @[test] plans. The expected value comes first.

// Lists are equal if they have the same members, in any order.
+!assert_equals(Expected, Found) : .list(Expected) & .list(Found)
   <- if (.member(Item, Expected) & not .member(Item, Found)) {
         .fail_test("expected ", Expected, ", found ", Found, ", which lacks ", Item)
      } elif (.member(Item, Found) & not .member(Item, Expected)) {
         .fail_test("expected ", Expected, ", found ", Found, ", which also has ", Item)
      }.
+!assert_equals(Expected, Found) : Expected == Found.
+!assert_equals(Expected, Found) <- !assertion_failed("expected ", Expected, ", found ", Found).

+!assert_equals(Expected, Found, Tolerance)
   : .number(Expected) & .number(Found) & math.abs(Expected - Found) <= Tolerance.
+!assert_equals(Expected, Found, Tolerance)
   <- .fail_test("expected ", Expected, " give or take ", Tolerance, ", found ", Found).

+!assert_not_equals(Unwanted, Found) : Unwanted \== Found.
+!assert_not_equals(Unwanted, _) <- .fail_test("expected anything but ", Unwanted).

+!assert_true(Formula) : not not Formula.
+!assert_true(Formula) <- .fail_test("`", Formula, "` does not hold").

+!assert_false(Formula) : not Formula.
+!assert_false(Formula) : Formula <- .fail_test("`", Formula, "` holds").

+!assert_contains(Collection, Item) : not not .member(Item, Collection).
+!assert_contains(Collection, Item) <- .fail_test(Collection, " lacks ", Item).

+!assert_not_contains(Collection, Item) : .member(Item, Collection) <- .fail_test(Collection, " has ", Item).
+!assert_not_contains(_, _).

+!assert_greater_than(Found, Bound) : .ground(Found) & Found > Bound.
+!assert_greater_than(Found, Bound) <- .fail_test("expected more than ", Bound, ", found ", Found).

+!assert_greater_than_equals(Found, Bound) : .ground(Found) & Found >= Bound.
+!assert_greater_than_equals(Found, Bound) <- .fail_test("expected at least ", Bound, ", found ", Found).

+!assert_between(Found, Low, High) : .ground(Found) & Found >= Low & Found <= High.
+!assert_between(Found, Low, High) <- .fail_test("expected ", Low, " to ", High, ", found ", Found).

+!force_pass.

+!force_failure(Why) <- .fail_test(Why).

// A string keeps its quotes here, so that "1" and 1 do not look alike.
+!assertion_failed(Before, Expected, Between, Found) : .string(Expected) & not .string(Found)
   <- .fail_test(Before, "\"", Expected, "\"", Between, Found).
+!assertion_failed(Before, Expected, Between, Found) : .string(Found) & not .string(Expected)
   <- .fail_test(Before, Expected, Between, "\"", Found, "\"").
+!assertion_failed(Before, Expected, Between, Found) <- .fail_test(Before, Expected, Between, Found).
