SELECT trends, warnings FROM pgweir.jobs WHERE name = $1
