import type { Vec3 } from "../protocol/geometry";
import { addScaled, cross, dot, norm, normalize, scale, sub, vecAt } from "../math/vec";

/** Flat xyz triples; triangles wind anticlockwise seen from outside. */
export interface Mesh {
  positions: Float32Array;
  normals: Float32Array;
  indices: Uint32Array;
}

/**
 * Gives a surface smooth normals, and splits its vertices along edges sharper than the crease
 * angle. Vertices at one position are joined first, and triangles without area are dropped.
 */
export function withNormals(
  positions: ArrayLike<number>,
  indices: ArrayLike<number>,
  creaseRadians: number,
): Mesh {
  const { points, pointOfVertex } = weld(positions);
  const facesAtPoint = points.map((): { normal: Vec3; weight: number; corner: number }[] => []);
  let corners = 0;
  for (let first = 0; first + 2 < indices.length; first += 3) {
    const triangle = [0, 1, 2].map((k) => pointOfVertex[indices[first + k]!]!);
    const [a, b, c] = triangle.map((point) => points[point]) as [Vec3, Vec3, Vec3];
    const perpendicular = cross(sub(b, a), sub(c, a));
    const area = norm(perpendicular);
    if (!(area > 1e-16)) continue;
    const normal = scale(perpendicular, 1 / area);
    const cosines = [
      dot(sub(b, a), sub(c, a)),
      dot(sub(a, b), sub(c, b)),
      dot(sub(a, c), sub(b, c)),
    ];
    triangle.forEach((point, k) => {
      // The area keeps a wide face flat beside its fillet; the angle evens out split quads.
      const weight = area * Math.atan2(area, cosines[k]!);
      facesAtPoint[point]!.push({ normal, weight, corner: corners++ });
    });
  }

  const minCosine = Math.cos(creaseRadians);
  const mesh = { positions: [] as number[], normals: [] as number[] };
  const vertexOfCorner = new Uint32Array(corners);
  facesAtPoint.forEach((faces, point) => {
    const made: Vec3[] = [];
    const firstVertex = mesh.positions.length / 3;
    for (const face of faces) {
      let sum: Vec3 = [0, 0, 0];
      for (const { normal, weight } of faces)
        if (dot(normal, face.normal) >= minCosine) sum = addScaled(sum, normal, weight);
      const normal = normalize(sum);
      let index = made.findIndex((other) => dot(other, normal) > 1 - 1e-9);
      if (index < 0) {
        index = made.push(normal) - 1;
        mesh.positions.push(...points[point]!);
        mesh.normals.push(...normal);
      }
      vertexOfCorner[face.corner] = firstVertex + index;
    }
  });
  return {
    positions: Float32Array.from(mesh.positions),
    normals: Float32Array.from(mesh.normals),
    indices: vertexOfCorner,
  };
}

function weld(positions: ArrayLike<number>): { points: Vec3[]; pointOfVertex: number[] } {
  const points: Vec3[] = [];
  const pointOfVertex: number[] = [];
  const pointAt = new Map<string, number>();
  for (let offset = 0; offset + 2 < positions.length; offset += 3) {
    const point = vecAt(positions, offset);
    const key = point.map((meters) => Math.round(meters * 1e7)).join();
    if (!pointAt.has(key)) pointAt.set(key, points.push(point) - 1);
    pointOfVertex.push(pointAt.get(key)!);
  }
  return { points, pointOfVertex };
}
