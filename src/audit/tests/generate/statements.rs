//! Statements, blocks and functions.

use super::*;

impl Generator {
    /// Writes code in a scope of its own.
    pub(super) fn nested<T>(&mut self, place: Place, write: impl FnOnce(&mut Self) -> T) -> T {
        let names: Vec<String> = self.variables.iter().map(|variable| variable.name.clone()).collect();
        let inner = Place { nesting: self.place.nesting + 1, ..place };
        let outer = std::mem::replace(&mut self.place, inner);
        let written = write(self);
        self.variables.retain(|variable| names.contains(&variable.name));
        self.place = outer;
        written
    }

    pub(super) fn block(&mut self) -> String {
        let count = if self.place.nesting > 3 { 0 } else { self.rng.usize(1..4) };
        self.nested(self.place.clone(), |this| (0..count).map(|_| this.statement()).collect())
    }

    pub(super) fn inside(&self, signature: &Signature) -> Place {
        Place {
            rank: signature.rank,
            result: Some(signature.result.clone()),
            in_loop: false,
            in_try: false,
            nesting: 0,
        }
    }

    pub(super) fn function(&mut self, signature: &Signature) -> String {
        self.nested(self.inside(signature), |this| {
            let names: Vec<String> = signature.parameters.iter().map(|_| this.fresh("p")).collect();
            names
                .iter()
                .zip(&signature.parameters)
                .for_each(|(name, ty)| this.declare(name, ty.clone(), false));
            let (names, depth) = (names.join(", "), 2u8.saturating_sub(this.place.nesting / 2));
            if this.statements_left == 0 || this.place.nesting > 3 || this.one_in(4) {
                return format!("({names}) => {}", this.expression(&signature.result, depth));
            }
            let body: String = (0..this.rng.usize(1..4)).map(|_| this.statement()).collect();
            format!("func({names}) {{\n{body}return {}\n}}", this.expression(&signature.result, depth))
        })
    }

    pub(super) fn declaration(&mut self, ty: Ty) -> String {
        let value = self.expression(&ty, 2);
        let hidden =
            self.one_in(8).then(|| self.find(|variable| variable.ty == ty && !variable.is_fixed)).flatten();
        let (name, form) = match hidden {
            Some((name, _)) => (name, ":="),
            None => (self.fresh("x"), self.pick(&["=", ":="])),
        };
        self.declare(&name, ty, false);
        format!("{name} {form} {value}\n")
    }

    pub(super) fn statement(&mut self) -> String {
        let is_last = self.statements_left == 0;
        self.statements_left = self.statements_left.saturating_sub(1);
        let made = match self.rng.u8(..if is_last { 14 } else { 28 }) {
            0..=2 => self
                .find(|variable| !variable.is_fixed)
                .map(|(name, ty)| format!("{name} = {}", self.expression(&ty, 2))),
            3..=5 => {
                self.call(None, 2).map(|call| if self.one_in(2) { format!("println({call})") } else { call })
            }
            6..=7 => self.any_of(
                &[
                    "println($i, $i)",
                    "println($i, $b)",
                    "println($l, $c)",
                    "println($s, $f)",
                    "println($a == $a)",
                ],
                3,
            ),
            8..=11 if self.rng.u8(..8) < self.arithmetic => self.any_of(
                &[
                    "@i++",
                    "@i--",
                    "@i += $i",
                    "@i -= $k",
                    "@i = $i",
                    "@i, @i = $2, $1",
                    "@i *= 2",
                    "@i++\nprintln($1)\n$1--",
                ],
                2,
            ),
            8..=11 => self.mutation(),
            12..=13 => self.leap(),
            14..=17 => {
                let ty = self.ty();
                return self.declaration(ty);
            }
            18..=20 => self.branch(),
            21..=22 => self.repetition(),
            23..=24 => self.attempt(),
            25 => self.special(),
            _ => self.hazard(),
        };
        match made {
            Some(text) => text + "\n",
            None if is_last => self.fill("println($i)\n", 1).unwrap_or_default(),
            None => self.statement(),
        }
    }

    pub(super) fn mutation(&mut self) -> Option<String> {
        let templates = [
            "@r.a = $i",
            "@r.b += $i",
            "@r[\"a\"] = $i",
            "@r.v = $a",
            "@r.f = $t",
            "@r.xs = $l",
            "@r.xs[0] = $i",
            "@r.xs.Push($i)",
            "@r.Set(\"a\", $i)",
            "@c.a = $i",
            "@c.b++",
            "@c[$s] = $i",
            "@c.Set($s, $i)",
            "delete(@c, \"c\")",
            "@c.Remove(\"c\")",
            "@l[0] = $i",
            "@l[0] = $f",
            "@l[len($1) - 1] = $i",
            "@l.Push($i)",
            "@l.Insert($k, $i)",
            "@l.Extend($l)",
            "@l.Reverse()",
            "@l.Sort()",
            "@l.Push($i)\n@i = $1.Pop($k)",
            "@l.Unshift($i)\n@i = $1.Shift()",
            "copy(@l, $l)",
            "@l = append($1, $i)",
            "@m[0] = $a",
            "@m.Reverse()",
            "@R[0] = $r",
            "@R[0].a = $i",
            "@R.Push($r)",
            "@T[0] = $t",
            "@T.Push($t)",
            "@y[0] = $k",
            "@i, @r.a = $i, $i",
            "@i, @a = []any{$i, $a}",
            "@s += $s",
            "@f += $i",
            "println(@r.a)\n@r.a = $i\nprintln($1.a)",
            "println(@l[0])\n@l[0] = $i\nprintln($1[0])",
            "@r.b = $i\nprintln(@r.b, $1.b)",
            "@r.Set(\"a\", $i)\nprintln($1.a, @r.b)",
            "@c.Set($s, $i)\nprintln($1[$2], $1[\"a\"])",
            "println(len(@l))\n$1.Push($i, $i)\nprintln(len($1))",
            "if @r != @r {\nprintln($1.a)\n$2.a = $i\nprintln($1.a)\n}",
            "if len(@c) > 0 {\n$1.Remove(\"a\")\n$1.Remove(\"b\")\nprintln(!$1, $1 == nil)\n$1.a, $1.b = $k, $k\n}",
        ];
        self.any_of(&templates, 2)
    }

    pub(super) fn leap(&mut self) -> Option<String> {
        let leap = match self.rng.u8(..4) {
            0 if self.place.in_try => self.fill("panic($a)", 2)?,
            1 | 2 if self.place.in_loop => self.pick(&["break", "continue"]).to_owned(),
            _ => format!("return {}", self.expression(&self.place.result.clone()?, 1)),
        };
        Some(format!("if {} {{\n{leap}\n}}", self.expression(&Ty::Bool, 2)))
    }

    pub(super) fn branch(&mut self) -> Option<String> {
        let templates = [
            "if $b {\n$B}",
            "if $b {\n$B} else {\n$B}",
            "if $a {\n$B} elif $b {\n$B} else {\n$B}",
            "if @i == $i {\n$Bprintln($1 - $2)\n}",
            "if @a == $a {\nprintln($1 == nil, !$1)\n$B}",
            "if @i < $i {\nif $1 + $k > $i {\n$B}\n}",
            "if @i >= 0 && $1 < len(@l) {\n$Bprintln($3[$1 % len($3)])\n}",
            "if @i >= 0 && $1 < len(@l) {\nprintln($3[$1])\n}",
            "if $b {\n$B}\nif $1 {\n$B}",
            "if typeof(@a) == int {\nprintln($1 + 0, $1 * 2 - $1, $1 < 3)\nif $1 < $k {\nprintln($1, $1 < 5)\n$B}\n}\nprintln($1 == $k)",
            "switch typeof(@a) {\ncase string:\nprintln($1 + \"\", len($1))\n$Bcase float:\nprintln($1 * 1.0, $1 + $1)\ncase bool:\nprintln(!!$1)\ndefault:\n$B}",
            "if typeof(@a) != int {\n$1 = $i\n}\nprintln($1 - $1, $1 | 0)",
            "switch $i {\ncase 0, 1:\n$Bfallthrough\ncase $i:\n$Bdefault:\n$B}",
            "switch {\ncase $b:\n$Bcase $b:\n$B}",
            "func {\n$B}",
        ];
        let template = self.pick(&templates);
        // A function that is called on the spot has no loop around it, and its result is dropped.
        let in_loop = self.place.in_loop && !template.starts_with("func");
        let outer = std::mem::replace(&mut self.place.in_loop, in_loop);
        let made = self.fill(template, 3);
        self.place.in_loop = outer;
        made
    }

    pub(super) fn repetition(&mut self) -> Option<String> {
        let (i, j) = (self.fresh("i"), self.fresh("j"));
        let headers = [
            ("for I := 0; I < $k; I++ {\n", None),
            ("for I = $k; I >= 0; I-- {\n", None),
            ("for I in $k {\n", None),
            ("for I := 0; I <= 5; I += 2 {\n", None),
            ("for I := 9223372036854775805; I > 0; I++ {\n", None),
            ("for I := 9223372036854775803; I < 9223372036854775807 && I > 0; I += 3 {\n", None),
            ("for I := 0; I < len(@l) && I < 4; I++ {\nprintln($1[I])\n", None),
            ("for I := len(@l) - 1; I >= 0; I -= 2 {\nprintln($1[I % len($1)])\n", None),
            ("for I := range @l {\nprintln($1[I % len($1)])\n", None),
            ("for I, J := 0, 0; I < 3; I, J = I + 1, J + 1 {\n", Some(Ty::Int)),
            ("J := $k\nfor I := $1; I < 4; I++ {\nprintln(I - J)\nJ += 1 + $k / 3\n", Some(Ty::Int)),
            ("I := 0\nfor I < 3 && $b {\nI++\n", None),
            ("I := $k\nfor {\nI++\nif I > 3 {\nbreak\n}\n", None),
            ("for I, J := range $l[0:] {\n", Some(Ty::Int)),
            ("for I, J := range @l {\nif I < len($1) {\nprintln($1[I], J)\n}\n", Some(Ty::Int)),
            ("J := 0\nfor I := range $l {\nprintln(I - J)\nJ++\n", Some(Ty::Int)),
            ("for I := 0; I < $k; I++ {\nprintln(@r.a, @c[\"b\"], len(@c), str.ToUpper(@s))\n", None),
            ("for I, J := range $R {\n", Some(Ty::Record)),
            ("for I, J := range $T {\n", Some(thunk())),
            ("for I, J := range $m {\n", Some(Ty::Any)),
            ("for J, I in map[string]int{\"a\": $i, \"z\": $i} {\n", Some(Ty::Text)),
            ("for I, J in [[]any{$i, $r}, []any{$i, $r}] {\n", Some(Ty::Record)),
        ];
        let (header, second) = self.pick(&headers);
        let header = self.fill(&header.replace('I', &i).replace('J', &j), 2)?;
        self.nested(Place { in_loop: true, ..self.place.clone() }, |this| {
            this.declare(&i, Ty::Int, true);
            second.into_iter().for_each(|ty| this.declare(&j, ty, true));
            let capture =
                this.one_in(3).then(|| this.fill(&format!("@T.Push(() => {i} + $i)\n"), 1)).flatten();
            let body: String = (0..this.rng.usize(1..4)).map(|_| this.statement()).collect();
            Some(format!("{header}{}{body}}}", capture.unwrap_or_default()))
        })
    }

    pub(super) fn attempt(&mut self) -> Option<String> {
        let risks = [
            "println($a + $a)",
            "println($a - $i)",
            "println($i / $i)",
            "println($i % $i)",
            "println($i << $i)",
            "println($l[$i])",
            "println($s[$i])",
            "println($a < $a)",
            "println($a.a)",
            "println($a[0])",
            "println(len($a))",
            "println(int($a))",
            "@c.a = $a",
            "@l[$i] = $i",
            "@l[0] = $a",
            "@a.a = $i",
            "@a[0] = $i",
            "assert $b",
            "assert @i < $i, $a",
            "die($a)",
            "@a = $a * 1",
            "@a = $a + 0",
            "@a = -$a",
            "@a.Push($i)",
            "@a, @a = $a",
            "@a = [$a, $a]\n$1[0] = $a\n@a = $1[0]",
            "@a = {\"k\": $a}\n$1.k = $a\n@a = $1.k",
            "@a = $l[$i:$i]",
            "@a = atoi($s)~",
            "for e in $m[0] {\n@a = e\nbreak\n}",
            "@a = [$i]\n$1.Push($f)\n@a = $1[0]",
            "@a = append([$s], $a)[1]",
            "@a = []string($m)",
            "@a = {$a: $i}",
            "@l.Remove($i)\n$1.Push(1)",
            "println(@a + @a)\nprintln($1 - $2)\nprintln($1 + $2, $2 + $1, $1 * $2)",
            "println(@a & 1)\nprintln($1 + 0, $1 | 0, ($1 & 255) & 15, $1 & 15)",
            "println(@a < $i)\nprintln($1 * 2, 2 * $1, $1 + 0)",
            "println(@a < $s)\nprintln($1 + \"\", $1)",
        ];
        let body = self.nested(Place { in_try: true, ..self.place.clone() }, |this| {
            let parts = (0..this.rng.usize(1..5)).map(|_| match this.one_in(2) {
                true => this.any_of(&risks, 2).unwrap_or_default() + "\n",
                false => this.statement(),
            });
            parts.collect::<String>()
        });
        let rest = self.any_of(&["catch {\n$B}", "catch e {\n@a = e\n$B}", "catch {\n$B} finally {\n$B}"], 2);
        Some(format!("try {{\n{body}}} {}", rest.as_deref().unwrap_or("catch {\n}")))
    }

    /// Deferred code, recursion, late binding and callbacks.
    pub(super) fn special(&mut self) -> Option<String> {
        let (f, n) = (self.fresh("f"), self.fresh("n"));
        let templates = [
            "defer func {\n$B}",
            "defer println($i)",
            "func {\ndefer func {\n@a = recover()\n$B}\n$Bif $b {\npanic($a)\n}\n$B}",
            "func {\ndefer recover()\nfor N in 2 {\ndefer func {\n@i += N\n}\n}\n$Bdie($a)\n}",
            "func F(N) {\n$Bif N > 0 {\nF(N - 1)\n}\n$Breturn $i\n}\nprintln(F($k))",
            "F = func(N, g) {\nown = N\nh = func() {\nown++\n}\nif N > 0 {\nF(N - 1, h)\n}\ng()\nprintln(own)\n}\nF(2, () => $i)",
            "F = func(N) {\nown = $k\nreturn [() => own, func() {\nown = N\n}]\n}\nN, N_ = F(5), F(6)\nN[1]()\nprintln(N[0](), N_[0]())\nN_[1]()\nprintln(N[0]())",
            "F = () => N\nprintln(F())\nN = $a\nprintln(F() == N)\nN = $i\nprintln(F())",
            "F = func(N, rest...) {\n$Breturn rest\n}\nprintln(F($i), F($i, $l...), F($i, 'a')[0] + \"s\")",
            "N = []\nfor k in 2 {\nown = k\nF = func() {\nown += 2\nreturn own\n}\nN.Push(F)\nprintln(N[0](), own)\n}",
            "F = func(N) {\nN.Push($i)\n$Bprintln(N, $l)\n}\nF(@l)\nprintln(len($1), $1)",
            "F = func(N) {\nprintln(len(@r.xs))\nN.Unshift($i)\nprintln(len($1.xs))\n}\nF($1.xs)\nF(@l)\nprintln($1.xs)",
            "F = func(N) {\nif $b {\nN = [$i]\n}\nN.Extend($l)\nreturn N\n}\nF_ = g => F(g)\nN_ = [$i]\nprintln(F_($b ? N_ : @l), len(N_))",
            "F = {\"add\": (N, k) => N.Push(k)}\nN_ = [[$i], $l]\nF.add(N_[1], $i)\nfunc {\nown = [1]\nF.add(own, 2)\nprintln(own, N_)\n}",
            "F = (N, N_) => N + N_\nprintln(F(@i, @i), $1 + $2, F(@s, $i), F('a', \"b\"))",
            "F = func(N) {\nif N < $i {\nreturn $k\n}\nreturn N * 2 + @i\n}\nprintln(F(@i), F($k))\n@i++\nprintln(F($i))",
            "F = func(N) {\nif $b {\n@i = N\n}\n@i = N + $k\n}\nF($i)\nprintln($2, $3)",
            "F = func(N, N_) {\nN.a = N_\n}\nprintln(@r.a)\nF(@r, $i)\nprintln($1.a, $2.a)",
            "F = N => N * $k\nfor k := 0; k < $k; k++ {\nprintln(F(@i) + k)\n}",
            "$l.Map(func(N) {\n$Breturn N\n})",
            "$R.Filter(func(N) {\nN.a = $i\n$B})",
            "$c.ForEach(func(key, N) {\n@i = N\n$B})",
            "retry(2, func() {\n$Breturn $b\n})",
        ];
        self.apart(&templates, &[("F", &f), ("N", &n)])
    }

    /// What makes the analyses forget, if this program has any.
    pub(super) fn hazard(&mut self) -> Option<String> {
        let unknown = [
            "outside($a)",
            "outside($r, $l)",
            "outside($t)",
            "outside()",
            "hostValue.field = $a",
            "hostValue.Method($T)",
            "outside(func(N) {\n@a = N\n$B})",
            "sleep(0.1)",
            "set($r, \"v\", $a)",
            "N = sync.NewMap()\nN.Store(\"k\", $a)\n@a = N.Load(\"k\")[0]",
        ];
        let tasks = [
            "go func {\n$B}",
            "go func(N) {\nN.a = $i\n$B}($r)",
            "waitAllAsyncCallFinish()",
            "N = make(chan any)\ngo func {\n$BN <- $a\n}\n$B@a = <-N",
            "N = make(chan int, 1)\ngo func {\ndefer close(N)\nN <- $i\n$BN <- $i\n}\nfor e in N {\n@i += e\n}",
            "time.AfterFunc(time.Second, func() {\n$B})",
            "sleep(0.1)",
        ];
        let groups = [
            (self.uses_unknown_code, &unknown[..]),
            (self.uses_tasks, &tasks),
            (self.uses_eval, &["eval($s)"]),
        ];
        let templates: Vec<&str> =
            groups.iter().filter(|(used, _)| *used).flat_map(|(_, group)| group.iter().copied()).collect();
        let name = self.fresh("n");
        if templates.is_empty() { None } else { self.apart(&templates, &[("N", &name)]) }
    }

    /// Fills a template whose statements stand in a function of their own. A capital that is not in a longer
    /// word stands for a fresh name.
    pub(super) fn apart(&mut self, templates: &[&str], names: &[(&str, &str)]) -> Option<String> {
        let template = self.pick(templates);
        let mut renamed = String::new();
        for (at, letter) in template.char_indices() {
            let starts_word = template[at + 1..].starts_with(|next: char| next.is_ascii_lowercase());
            match names.iter().find(|(capital, _)| capital.starts_with(letter) && !starts_word) {
                Some((_, name)) => renamed += name,
                None => renamed.push(letter),
            }
        }
        let place = Place { result: None, in_loop: false, ..self.place.clone() };
        self.nested(place, |this| this.fill(&renamed, 2))
    }
}
