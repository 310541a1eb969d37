"""Users' tables: any table as named columns, and a table of spectra."""
