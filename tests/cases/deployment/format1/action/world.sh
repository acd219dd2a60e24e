while read line; do
  case $line in
    *launch*) echo launched >&2 ;;
    *start*) echo '{"type":"percepts","percepts":["weather(fine)"]}'; echo '{"type":"ready"}' ;;
  esac
done
