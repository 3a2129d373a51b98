//! Expressions of a given type.

use super::*;

impl Generator {
    pub(super) fn expression(&mut self, ty: &Ty, depth: u8) -> String {
        let wants_variable = if depth == 0 { !self.one_in(5) } else { self.one_in(3) };
        let made = match self.rng.u8(..10) {
            _ if wants_variable => self.find(|variable| ty.accepts(&variable.ty)).map(|(name, _)| name),
            _ if depth == 0 => None,
            0..=2 => self.call(Some(ty), depth),
            3 if self.one_in(2) => {
                let [a, b] = [(); 2].map(|()| self.expression(ty, depth - 1));
                Some(format!("({} ? {a} : {b})", self.expression(&Ty::Bool, depth - 1)))
            }
            _ => None,
        };
        made.or_else(|| (depth > 0).then(|| self.operation(ty, depth)).flatten())
            .unwrap_or_else(|| self.literal(ty))
    }

    pub(super) fn call(&mut self, result: Option<&Ty>, depth: u8) -> Option<String> {
        let rank = self.place.rank;
        let (name, Ty::Function(signature)) = self.find(|variable| {
            matches!(&variable.ty, Ty::Function(f) if f.rank < rank && result.is_none_or(|ty| ty.accepts(&f.result)))
        })?
        else {
            return None;
        };
        let arguments: Vec<String> =
            signature.parameters.iter().map(|ty| self.expression(ty, depth - 1)).collect();
        Some(match self.one_in(12) {
            true => format!("{name}([]any{{{}}}...)", arguments.join(", ")),
            false => format!("{name}({})", arguments.join(", ")),
        })
    }

    pub(super) fn operation(&mut self, ty: &Ty, depth: u8) -> Option<String> {
        let templates: &[&str] = match ty {
            Ty::Int if self.place.rank > 1 && self.one_in(6) => {
                &["@r.f()", "@t()", "@T[0]()", "@T[-1]()", "@r[\"f\"]()"]
            }
            Ty::Int if self.rng.u8(..8) < self.arithmetic => &[
                "($i + $i)",
                "($i - $i)",
                "($i * $k)",
                "($i + $k)",
                "($i - $k)",
                "($i * $i)",
                "(-$i)",
                "($i + $i - $1)",
                "($i / 2)",
                "($i % 3)",
                "($i & 7)",
                "($i | $i)",
                "($i ^ $i)",
                "($i << $k)",
                "($i >> $k)",
                "(^$i)",
                "($i &^ $i)",
                "($i * 2 / 2)",
                "randn(0, 9)",
                "($i / (-1))",
                "($i % (-4))",
                "((@i & @i) | $1)",
                "(^(@i & @i))",
                "((^@i) | (^@i))",
                "(($i & 255) & $k)",
                "((@i * 4 + $k) & 7)",
                "(@i ^ (@i | $1) ^ (-1))",
                "((@i % 8) & 7)",
                "(((@i & 6) | 1) &^ @i)",
                "(len($l) & (-2))",
                "len(append(@l, $i))",
            ],
            Ty::Int => &[
                "($i + $i)",
                "($i - $k)",
                "len($l)",
                "len($m)",
                "len($s)",
                "len($c)",
                "@r.a",
                "@r.b",
                "@r[\"a\"]",
                "@c.a",
                "@c.b",
                "@l[0]",
                "@l[-1]",
                "@r.xs[0]",
                "@R[0].a",
                "@R[-1].b",
                "@l.Len()",
                "@c.Len()",
                "@l.Index($i)",
                "@l.Count($i)",
                "int($b)",
                "(@y[0] + 0)",
                "randn(0, 9)",
                "max($i, $i)",
                "$s.Find(\"b\")",
                "($i || $i)",
                "($i && $i)",
                "($s + \"z\")[0]",
                "len(@m.Filter(e => e))",
                "int(byte($i))",
            ],
            Ty::Float => &[
                "($f + $f)",
                "($f * $i)",
                "($i - $f)",
                "($f / $f)",
                "float($i)",
                "(-$f)",
                "($f + 0)",
                "($f * 1)",
                "[$i, $f][0]",
            ],
            Ty::Text => &[
                "($s + $s)",
                "($s + $i)",
                "($i + $s)",
                "($s + 'c')",
                "string($i)",
                "string($y)",
                "f\"${@i}:${@l}\"",
                "sprint($c)",
                "$s.Upper()",
                "str.ToLower($s)",
                "codec.Md5($l)",
                "(\"%v\" % $l)",
                "randstr(2)",
                "\",\".Join($l)",
                "[$s, $y][1]",
            ],
            Ty::Bool => &[
                "($i < $i)",
                "($i <= $i)",
                "($i > $k)",
                "($i >= $i)",
                "($i == $i)",
                "($i != $i)",
                "($i == $k)",
                "($a == $a)",
                "($a != nil)",
                "($f < $f)",
                "($f == $f)",
                "($s == $s)",
                "(!$a)",
                "(!$b)",
                "($b && $b)",
                "($b || $b)",
                "($i in $l)",
                "($l == $l)",
                "(\"c\" in $c)",
                "@c.Has(\"c\")",
                "($y == $s)",
                "($i < len($l))",
                "($k < @i)",
                "(@i + $k == @i + $k)",
                "(@i - @i == $k)",
                "($k * @i == @i - $i)",
                "(@l == nil)",
                "(nil != @c)",
                "(!@c)",
                "(!@l)",
                "(@r != @r)",
                "(@c == @c)",
                "(typeof(@a) == int)",
                "(typeof(@a) != \"string\")",
            ],
            Ty::Any if self.uses_unknown_code && self.one_in(3) => {
                &["outside($a)", "outside()", "hostValue", "getParam(\"p\")", "hostValue.field"]
            }
            Ty::Any if self.one_in(2) => &[
                "@r.v",
                "@m[0]",
                "@m[-1]",
                "@c[$s]",
                "@r[$s]",
                "($a || $a)",
                "($a && $a)",
                "recover()",
                "typeof($a)",
            ],
            Ty::Any => {
                let ty = self.ty();
                return Some(self.expression(&ty, depth));
            }
            Ty::Bytes => &["($y + $y)", "[]byte($s + \"y\")", "[]byte($y)", "$y.Upper()", "$y[0:1]"],
            Ty::Ints => &[
                "[$i, $i]",
                "[$i, $i, $i]",
                "append($l, $i)",
                "($l + $l)",
                "($l + $i)",
                "@r.xs",
                "$l[0:]",
                "[]int($l)",
                "make([]int, 2, 4)",
                "[]int{$f, $i}",
                "[]int($l.Map(e => e + $i))",
                "@c.Values()",
                "[$l, $l][$k % 2]",
            ],
            Ty::Mixed => &[
                "[]any{$a, $a}",
                "append($m, $a)",
                "[]any($l)",
                "[]any($m)",
                "$R.GeneralSlice()",
                "$m[::-1]",
                "[]any($m.Map(e => $a))",
            ],
            Ty::Counts => &[
                "{\"a\": $i, \"b\": $i}",
                "{\"b\": $i, \"a\": $i, $s: $i}",
                "map[string]int($c)",
                "[$c, $c][1]",
            ],
            Ty::Record => &["@R[0]", "@R[-1]", "@R.Index($i)", "{\"in\": $r}[\"in\"]", "map[string]any($r)"],
            Ty::Records => &["[$r, $r]", "append($R, $r)", "($R + $r)", "$R[0:]"],
            Ty::Thunks => &["[$t, $t]", "append($T, $t)", "($T + $T)"],
            Ty::Function(_) if *ty == thunk() && self.one_in(2) => &["@r.f", "@T[0]", "@T[-1]", "@R[0].f"],
            Ty::Function(_) => return None,
        };
        self.any_of(templates, depth)
            .map(|text| if text.starts_with('{') { format!("({text})") } else { text })
    }

    pub(super) fn literal(&mut self, ty: &Ty) -> String {
        let templates: &[&str] = match ty {
            Ty::Int => INTS,
            Ty::Float => &["0.0", "(-0.0)", "0.1", "1.0", "2.5"],
            Ty::Text => &["\"\"", "\"a\"", "\"b\"", "\"c\"", "\"中b\""],
            Ty::Bool => &["true", "false"],
            Ty::Any => &["nil", "0", "1.0", "\"a\"", "'a'", "false", "[]", "byte(97)", "int"],
            Ty::Bytes => &["b\"ab\""],
            Ty::Ints => &["[$k, $k]", "[$k, $i, $k]"],
            Ty::Mixed => &["[$i, $s]"],
            Ty::Counts => &["({\"a\": $k, \"b\": $i})"],
            Ty::Record if self.one_in(8) => {
                &["omap({\"a\": $k, \"b\": $i, \"xs\": $l, \"f\": $t, \"v\": $i})"]
            }
            Ty::Record => &["({\"a\": $k, \"b\": $i, \"xs\": $l, \"f\": $t, \"v\": $a})"],
            Ty::Records => &["[$r]"],
            Ty::Thunks => &["[$t]"],
            Ty::Function(signature) => return format!("({})", self.function(signature)),
        };
        self.any_of(templates, 0).expect("a literal needs no variable")
    }
}
