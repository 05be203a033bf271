{32, 20, 16, 16384, rocksdb::kZSTD},
{500, 8, 16, 16384, rocksdb::kZSTD},
