# Given two descriptions by abidw, prints the second without its new enumerators, and without the fields that
# were appended to structs that may grow.
BEGIN {
    FS = "'"
    may_grow = "^hd_([a-z_]+_desc|config|device_info|link|counters|stage|item|result|pipeline_stats|ipc_order|" \
        "messenger|choice|partition)$"
}

NR == FNR {
    if (/^<class-decl .* size-in-bits=/ && $2 ~ may_grow) old_size[$2] = $4
    if (/^<enumerator /) is_old[$2] = 1
    next
}

/^<class-decl / {
    end = $2 in old_size && $4 + 0 > old_size[$2] + 0 ? old_size[$2] + 0 : 0
    if (end) sub(/size-in-bits='[0-9]+'/, "size-in-bits='" end "'")
}
/^<data-member / { is_appended = end && $2 + 0 >= end }
/^<\/class-decl>/ { is_appended = 0 }
!is_appended && !(/^<enumerator / && !($2 in is_old))
