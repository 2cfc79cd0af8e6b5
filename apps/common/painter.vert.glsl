#version 330 core

layout(location = 0) in vec3 point;
uniform mat4 model_view;
uniform mat4 projection;
out vec3 position; // In eye space.

invariant gl_Position;

void main() {
    vec4 eye = model_view * vec4(point, 1.0);
    position = eye.xyz;
    gl_Position = projection * eye;
}
