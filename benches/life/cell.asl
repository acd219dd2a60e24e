+step(_) : around(3) <- rise.
+step(_) : around(2) <- stay.
+step(_) <- fall.
