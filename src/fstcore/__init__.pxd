# Makes fstcore a package for cimport.
