import deltaleaf


def numbered(count, size=100):
    return {b"%08d" % number: (b"%d," % number).ljust(size, b".") for number in range(count)}


def join_with_commas(key, value, operand):
    return operand if value is None else value + b"," + operand


COMMAS = deltaleaf.MergeOperator("commas", join_with_commas, is_associative=True)
