// Written by scripts/tune.py. search.json has every setting that it tried.
{32, 32, 16, 16384, rocksdb::kZSTD},
{500, 14, 16, 65536, rocksdb::kZSTD},
