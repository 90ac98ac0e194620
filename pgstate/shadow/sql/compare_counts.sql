-- Records that the shadow job has set aside explain as many that are missing.
SELECT max(slice_start)
FROM (
    SELECT slice_start, sum(counted) AS missing
    FROM (SELECT slice_start, row_count AS counted FROM {{.Old}} UNION ALL SELECT slice_start, -row_count FROM {{.New}}) AS counts
    WHERE slice_start > $1
    GROUP BY slice_start
    HAVING sum(counted) > 0
) AS lacking
HAVING sum(missing) > (SELECT rejected + late FROM pgweir.jobs WHERE name = $2)
