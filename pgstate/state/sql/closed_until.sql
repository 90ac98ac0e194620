(SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = {{literal .Job}} AND number = {{.Number}})
