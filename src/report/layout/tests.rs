//! What must hold of every layout.

use super::*;

fn points(route: &Route) -> Vec<Point> {
    let numbers: Vec<i32> = route.path.split(['M', 'L', 'C', ' ']).flat_map(str::parse).collect();
    numbers.chunks(2).map(|pair| (pair[0], pair[1])).collect()
}

/// How far inside the box a point is. 0 is on its border.
fn depth(it: Rectangle, (x, y): Point) -> i32 {
    (x - it.x).min(it.x + it.width - x).min(y - it.y).min(it.y + it.height - y)
}

fn check(layout: &Layout, edges: &[(usize, usize)]) {
    let page = Rectangle { x: 0, y: 0, width: layout.size.0, height: layout.size.1 };
    for (index, a) in layout.boxes.iter().enumerate() {
        assert!(depth(page, (a.x, a.y)) > 0 && depth(page, (a.x + a.width, a.y + a.height)) > 0);
        for b in &layout.boxes[..index] {
            let is_apart = |a: &Rectangle, b: &Rectangle| a.x + a.width < b.x || a.y + a.height < b.y;
            assert!(is_apart(a, b) || is_apart(b, a), "{a:?} overlaps {b:?}");
        }
    }
    assert_eq!(layout.routes.len(), edges.len());
    for (route, &(from, to)) in layout.routes.iter().zip(edges) {
        let points = points(route);
        assert_eq!(depth(layout.boxes[from], points[0]), 0, "{route:?}");
        assert_eq!(depth(layout.boxes[to], points[points.len() - 1]), 0, "{route:?}");
        assert!(points.iter().all(|&point| depth(page, point) >= 0), "{route:?}");
        for pair in points.windows(2).filter(|_| from != to) {
            let middle = ((pair[0].0 + pair[1].0) / 2, (pair[0].1 + pair[1].1) / 2);
            assert!(layout.boxes.iter().all(|&it| depth(it, middle) <= 0), "{route:?} crosses a box");
        }
    }
}

#[test]
fn boxes_stay_apart_and_edges_join_them() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(1..12);
        let sizes: Vec<Size> = (0..count).map(|_| (random.i32(40..300), random.i32(28..200))).collect();
        let mut edges: Vec<_> =
            (0..count * 3 / 2).map(|_| (random.usize(..count), random.usize(..count))).collect();
        edges.sort_unstable();
        edges.dedup();
        for heading in [Heading::Down, Heading::Right] {
            let layout = layered(&sizes, &edges, heading).unwrap();
            check(&layout, &edges);
            assert_eq!(layered(&sizes, &edges, heading), Some(layout));
        }
        check(&column::column(&sizes, &edges), &edges);
        let tree: Vec<_> = (1..count).map(|child| (random.usize(..child), child)).collect();
        check(&outline(&sizes, &tree), &tree);
    }
}

#[test]
fn a_graph_over_the_budget_is_a_column_with_one_lane_to_each_box() {
    let count = 400;
    let edges: Vec<_> = (0..count - 2).flat_map(|from| [(from, from + 1), (from, count - 1)]).collect();
    let layout = top_down(&vec![(100, 30); count], &edges);
    assert!(layout.is_column);
    assert!(layout.size.0 < 200);
    check(&layout, &edges);
}

#[test]
fn a_long_chain_fits_a_small_stack() {
    let edges: Vec<_> = (1..4000).map(|to| (to - 1, to)).collect();
    assert!(!top_down(&vec![(100, 30); 4000], &edges).is_column);
}
