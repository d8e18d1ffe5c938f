SELECT count(*) FROM lineitem WHERE l_comment LIKE '%final%ideas%' OR l_comment LIKE '%bold%'
